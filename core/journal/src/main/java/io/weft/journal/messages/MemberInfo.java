package io.weft.journal.messages;

import java.util.List;
import java.util.Map;

/**
 * What a member tells the others about itself.
 *
 * @param name its id in its settings, which outlives its disk
 * @param witness whether it only keeps the journal, and never decides
 * @param url its HTTP API
 * @param endpoint where it listens on the control bus
 * @param pid its process
 * @param config the path of its settings on its own host
 * @param missingUploads how many of the files that apps refer to it has yet to copy
 * @param alerts what an operator should know
 * @param ports by name, those of its gateway
 * @param roomBytes how much more its disk takes of the files that apps refer to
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
    long roomBytes) {}
