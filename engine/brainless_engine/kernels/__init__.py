"""The machinery that every system's compiled code is built from: SIMD lanes, sparse layouts and the compiler."""
