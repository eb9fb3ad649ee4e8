"""What `events` and `facts` share. Both are logs of (source, relation, target, time): `events` has one relation."""
