package io.weft.api;

/** Why one ask waits: a code for programs, and a sentence for people. */
public record Reason(String code, String message) {}
