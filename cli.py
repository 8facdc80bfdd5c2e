from graphshot.commands.main import main

main()
