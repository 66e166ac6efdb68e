/**
 * The JSON of the HTTP API and of {@code --json}; begin with {@link
 * io.weft.protocol.report.AppReport}. Scripts rely on these records, and {@code openapi.yaml} has
 * their names. So fields may be added, but none may change.
 */
@NullMarked
package io.weft.protocol.report;

import org.jspecify.annotations.NullMarked;
