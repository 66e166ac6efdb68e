package io.weft.nm.launch;

import io.weft.nm.images.LocalImage;
import io.weft.nm.store.ContainerOwner;
import io.weft.protocol.Grant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A container that has its files, and is ready to be launched.
 *
 * @param variables what the node adds to the container's environment
 * @param setup the ports, keys and lease of a container that serves, or else null
 * @param image the image that the container runs in, or null for the host's files
 */
public record LaunchContext(
    Grant grant,
    Grant.Command work,
    ContainerOwner owner,
    Map<String, String> variables,
    @Nullable InstanceSetup setup,
    @Nullable LocalImage image) {}
