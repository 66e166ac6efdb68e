package io.weft.api.node;

import java.nio.file.Path;
import java.util.Map;

/**
 * The node, as one of its services sees it.
 *
 * @param node its id
 * @param bindHost the address on which to listen
 * @param advertisedHost where other hosts reach that
 * @param folder the service's own, which outlives restarts and is on the working directories' file
 *     system
 * @param settings those under its name in the node's {@code services}
 */
public record ServiceHost(
    String node,
    String bindHost,
    String advertisedHost,
    Path folder,
    Map<String, String> settings) {}
