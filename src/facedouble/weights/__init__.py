"""The trained models: what they are (`table`), how they arrive (`sources`) and where they are kept (`store`)."""

from facedouble.weights.store import ModelStatus, cache_dir, fetch_all, list_models, model_path, optional_model_path

__all__ = ["ModelStatus", "cache_dir", "fetch_all", "list_models", "model_path", "optional_model_path"]
