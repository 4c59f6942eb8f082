"""`beliefd versions`"""

from beliefd_server.cli.common.listings import print_versions
from beliefd_server.cli.common.options import IdArgument, JsonOption
from beliefd_server.cli.common.server import Server, with_server


@with_server
def versions(server: Server, id: IdArgument, json: JsonOption = False) -> None:
    """List a model's versions and their labels."""
    print_versions(server.client.versions(id), json)
