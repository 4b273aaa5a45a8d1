"""The analyses, one package for each tab of the window. `study.catalogue` lists them."""
