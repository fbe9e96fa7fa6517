"""What runs and group executions share: being driven, stored, followed and taken over."""
