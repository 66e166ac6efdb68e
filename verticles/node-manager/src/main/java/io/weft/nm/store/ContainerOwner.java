package io.weft.nm.store;

import io.weft.api.AppId;
import io.weft.nm.users.Account;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Whose a container is, and what of the node it has beside its resources.
 *
 * @param account what it runs as, or null for the NodeManager's user
 * @param devices by kind, the ids of those that it holds
 * @param services the node services that hear of it, with their payloads
 * @param item its line of {@code each}, by which a failure names it
 */
public record ContainerOwner(
    AppId app,
    String user,
    @Nullable Account account,
    Map<String, List<String>> devices,
    Map<String, String> services,
    @Nullable String item) {}
