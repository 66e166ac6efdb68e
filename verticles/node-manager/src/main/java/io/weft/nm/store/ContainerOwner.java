package io.weft.nm.store;

import static java.util.Objects.requireNonNullElse;

import io.weft.api.AppId;
import io.weft.nm.users.Account;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The app and user that own a container, and what the container holds on the node besides memory
 * and cpus.
 *
 * @param account the account that the container runs as, or null for the NodeManager's user
 * @param devices the ids of the container's devices, by kind
 * @param services the node services that are notified of the container, with their payloads
 * @param item the task's line of its {@code each} file, which a failure message quotes
 * @param volumes the ids of the container's volumes
 * @param image the key of the container's image in the cache, or null
 */
public record ContainerOwner(
    AppId app,
    String user,
    @Nullable Account account,
    Map<String, List<String>> devices,
    Map<String, String> services,
    @Nullable String item,
    List<String> volumes,
    @Nullable String image) {
  public ContainerOwner {
    // Release 0.1.0 stored no volumes.
    volumes = requireNonNullElse(volumes, List.of());
  }
}
