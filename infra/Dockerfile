# Build from the checkout: docker build -f infra/Dockerfile -t graphshot .
# PyTorch's wheels bring their own CUDA libraries; the host needs only the NVIDIA driver.
FROM python:3.12-slim

COPY pyproject.toml README.md LICENSE /source/
COPY graphshot /source/graphshot
RUN pip install --no-cache-dir /source \
    && useradd --uid 1000 --create-home graphshot \
    && install -d -o graphshot /cache

USER 1000
ENV GRAPHSHOT_CACHE=/cache/graphshot HF_HOME=/cache/huggingface
ENTRYPOINT ["graphshot"]
