"""What a TRC file needs for OpenSim: the Rajagopal model's markers, and the tools' setup files."""
