from textkit.cli.main import main

main()
