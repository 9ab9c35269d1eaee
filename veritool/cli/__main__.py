from veritool.cli import main

main()
