package io.weft.protocol.report;

import io.weft.protocol.Caller;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A token that the cluster has made or seen. The token's own text is kept nowhere. */
public record KnownTokenReport(
    String id,
    String user,
    List<String> groups,
    Caller.Role role,
    long issuedAtMillis,
    @Nullable Long expiresAtMillis,
    @Nullable Long revokedAtMillis) {}
