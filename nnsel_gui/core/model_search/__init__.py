"""Best-subset search and model averaging. The entry point is `search.search_subsets`."""
