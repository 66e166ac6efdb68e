package io.weft.protocol;

/**
 * A JDK that a node can give to containers.
 *
 * @param version its feature release, such as 21
 * @param home its folder on the node's host
 */
public record Jdk(int version, String home) {}
