package io.weft.journal.messages;

import io.weft.protocol.DaemonVersion;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a member tells its peers about itself.
 *
 * @param name the {@code id} in its settings, which stays the same when its disk is replaced
 * @param witness whether it only keeps the journal, and never decides
 * @param url the URL of its HTTP API
 * @param endpoint where it listens on the control bus
 * @param pid its process id
 * @param config the path of its settings on its own host
 * @param missingUploads how many of the blobs that apps refer to it has yet to copy
 * @param alerts what an operator should know
 * @param ports the ports of its gateway, by name
 * @param roomBytes how many more bytes of blobs its disk can take
 * @param version its software
 * @param memberAddress its entry in {@code resourceManagers}
 * @param lowDisk how its disk is nearly full, or null if it is not
 */
public record MemberInfo(
    String name,
    boolean witness,
    String url,
    String endpoint,
    long pid,
    String config,
    int missingUploads,
    List<String> alerts,
    Map<String, Integer> ports,
    long roomBytes,
    DaemonVersion version,
    String memberAddress,
    @Nullable String lowDisk) {}
