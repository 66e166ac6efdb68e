package io.weft.protocol.report;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A stored secret, without its value. It belongs to either a {@code user} or a {@code group}.
 *
 * @param apps the names of the live apps that use the secret
 * @param shadowedIn the names of the user's live apps that get their group's secret of this name
 *     instead
 */
public record SecretReport(
    String name,
    @Nullable String user,
    @Nullable String group,
    String setBy,
    long setAtMillis,
    List<String> apps,
    List<String> shadowedIn) {}
