from brainless_console.commands import main

main()
