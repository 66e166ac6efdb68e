/**
 * The NodeManager, which runs one host's containers for the ResourceManager. Begin with {@link
 * io.weft.nm.NodeManagerVerticle}, which assembles the parts. {@code Provisioner} prepares each
 * container, and {@code ContainerDriver} follows it from launch to exit.
 */
@NullMarked
package io.weft.nm;

import org.jspecify.annotations.NullMarked;
