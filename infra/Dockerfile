# Build from the checkout: docker build -f infra/Dockerfile -t graphshot .
# PyTorch's wheels bring their own CUDA libraries; the host needs only the NVIDIA driver.
FROM python:3.11-slim-bookworm

RUN apt-get update \
    && apt-get install --yes --no-install-recommends libarchive13 \
    && rm -rf /var/lib/apt/lists/*
COPY pyproject.toml README.md LICENSE infra/constraints.txt /source/
COPY graphshot /source/graphshot
RUN pip install --no-cache-dir --constraint /source/constraints.txt /source \
    && useradd --uid 1000 --create-home graphshot \
    && install -d -o graphshot /cache

USER 1000
ENV GRAPHSHOT_CACHE=/cache/graphshot HF_HOME=/cache/huggingface
# Without video, the GPU's decoder is hidden from the container.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility,video
ENTRYPOINT ["graphshot"]
