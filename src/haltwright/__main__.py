from haltwright.cli.main import main

main()
