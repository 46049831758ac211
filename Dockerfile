FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/arena \
 && /opt/arena/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim
# docker-compose.uploads.yml names what the sandbox and uploaded bots need.
ARG DEBIAN_PACKAGES=""
RUN [ -z "$DEBIAN_PACKAGES" ] || { apt-get update \
 && apt-get install -y --no-install-recommends $DEBIAN_PACKAGES && rm -rf /var/lib/apt/lists/*; }
RUN useradd --uid 10001 --create-home arena
COPY --from=build /opt/arena /opt/arena
ENV PATH=/opt/arena/bin:$PATH PYTHONUNBUFFERED=1
USER 10001
WORKDIR /home/arena
EXPOSE 8000
CMD ["arena", "api", "--host", "0.0.0.0", "--port", "8000"]
