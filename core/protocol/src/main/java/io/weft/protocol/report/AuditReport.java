package io.weft.protocol.report;

import org.jspecify.annotations.Nullable;

/**
 * One line of a ResourceManager's audit log.
 *
 * @param version of the format
 * @param rm the ResourceManager that answered
 * @param user null if the request had no valid token
 * @param tokenId that token's id
 * @param from the client's address
 * @param request the method and the path
 * @param status of the reply; from 400 on it is a refusal
 * @param detail what it made or changed, or why it was refused
 */
public record AuditReport(
    int version,
    long atMillis,
    String rm,
    @Nullable String user,
    @Nullable String tokenId,
    String from,
    String request,
    int status,
    String detail) {
  public static final int VERSION = 1;
}
