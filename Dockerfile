FROM python:3.14-slim
COPY . /source
RUN pip install --no-cache-dir /source && rm -r /source && useradd --create-home lab
USER lab
WORKDIR /home/lab
EXPOSE 8501
HEALTHCHECK CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8501/_stcore/health')"]
CMD ["featcore", "app", "--server.address=0.0.0.0", "--server.headless=true"]
