"""What all modelled C functions share: statuses, handles and argument decoding."""
