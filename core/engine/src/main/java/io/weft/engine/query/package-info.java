/**
 * Turns the state into the reports that the API and the pages show. Nothing here changes the state
 * or decides who may see it. Begin with {@link io.weft.engine.query.Reports}.
 */
@NullMarked
package io.weft.engine.query;

import org.jspecify.annotations.NullMarked;
