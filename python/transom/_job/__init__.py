"""Runs a whole PyFlink script. Its environment and streams build a plan, which `execute` hands to the host."""
