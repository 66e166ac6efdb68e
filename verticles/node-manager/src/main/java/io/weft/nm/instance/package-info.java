/**
 * The ports, health checks and leases of the containers that serve, and the node's link to each
 * verticle. Begin with {@link io.weft.nm.instance.Instances}.
 */
@NullMarked
package io.weft.nm.instance;

import org.jspecify.annotations.NullMarked;
