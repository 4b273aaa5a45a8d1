"""Set-up, installer builds and installer checks. Imports only the standard library."""
