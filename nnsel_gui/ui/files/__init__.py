"""Opening, importing, saving and recovering files in the window."""
