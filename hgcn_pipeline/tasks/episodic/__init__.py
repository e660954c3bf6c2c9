"""What the tasks of ACNet and MTPN share."""
