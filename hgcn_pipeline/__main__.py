from hgcn_pipeline.cli import main

main()
