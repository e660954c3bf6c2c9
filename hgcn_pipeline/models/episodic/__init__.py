"""What ACNet and MTPN share."""
