"""`beliefd models`"""

from beliefd_server.cli.common.listings import print_versions
from beliefd_server.cli.common.options import JsonOption
from beliefd_server.cli.common.output import complain
from beliefd_server.cli.common.server import Server, with_server


@with_server
def models(server: Server, json: JsonOption = False) -> None:
    """List each model's newest version."""
    newest = server.client.models()
    if newest or json:
        print_versions(newest, json)
    else:
        complain("The server has no models. Add one with `beliefd register FILE`.")
