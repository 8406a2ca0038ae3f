"""What each Kubernetes node holds back, and how close it is to evicting pods."""

__version__ = "0.3.0"
