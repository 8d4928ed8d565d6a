"""Fills in HTML templates, with every value escaped."""


def render_page(package: str | None, template: str, **values: object) -> str:
    """The template lies in that package's folder."""
    import jinja2  # here, so that a job without a page need not wait for it

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(str(package), "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template(template).render(**values)
