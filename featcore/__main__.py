from featcore.cli import main

main()
