"""The rules of the lab: what is accepted, where it runs, and how each job ends."""
