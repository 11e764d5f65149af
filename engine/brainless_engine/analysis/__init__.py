"""Analysis of a run: estimates, intervals, verdicts, tables and sentences, made from its stored rows."""
