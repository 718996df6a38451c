"""What an operator's monitoring asks for. These need no token, and name no team or athlete."""

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from twin_runtime.web.endpoints import RUNTIME
from twin_runtime.web.problems import Problem

routes = web.RouteTableDef()


@routes.get("/healthz")
async def alive(request: web.Request) -> web.Response:
    return web.json_response({"status": "ok"})


@routes.get("/readyz")
async def ready(request: web.Request) -> web.Response:
    if fault := request.app[RUNTIME].database.fault:
        raise Problem(503, f"the record cannot be written: {fault}")
    return web.json_response({"status": "ready"})


@routes.get("/metrics")
async def metrics(request: web.Request) -> web.Response:
    return web.Response(body=generate_latest(), headers={"Content-Type": CONTENT_TYPE_LATEST})
