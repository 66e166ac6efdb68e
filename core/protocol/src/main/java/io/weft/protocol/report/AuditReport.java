package io.weft.protocol.report;

import org.jspecify.annotations.Nullable;

/**
 * One line of a ResourceManager's audit log.
 *
 * @param version the version of this format
 * @param rm the ResourceManager that answered
 * @param user null if the request had no valid token
 * @param tokenId the id of the request's token
 * @param from the client's address
 * @param request the method and the path
 * @param status the reply's HTTP status; 400 or more is a refusal
 * @param detail what the request made or changed, or why it was refused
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
