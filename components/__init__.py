"""What entities carry."""
