"""What a world keeps: its bodies, joints and layers, their esper entities, and its clock."""
