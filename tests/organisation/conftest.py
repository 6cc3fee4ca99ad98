from members import moto_server, organisation

__all__ = ["moto_server", "organisation"]
