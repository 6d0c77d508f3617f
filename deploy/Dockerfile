# The team server. Build it from the repository's root: docker build --file deploy/Dockerfile .
FROM python:3.11-slim

COPY pyproject.toml requirements.lock README.md LICENSE /source/
COPY src /source/src
RUN pip install --no-cache-dir --constraint /source/requirements.lock "/source[server]" \
    && rm -r /source \
    && useradd --uid 10001 --create-home --home-dir /data afterword

USER afterword
# It holds the settings and the downloaded encoder, and the database too if that is SQLite.
VOLUME /data
EXPOSE 8750
HEALTHCHECK --start-period=30s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8750/health', timeout=5)"]
ENTRYPOINT ["afterword"]
CMD ["server", "run", "--host", "0.0.0.0", "--port", "8750"]
