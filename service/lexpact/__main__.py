from lexpact.cli.main import main

main()
