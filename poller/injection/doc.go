// Package injection finds text that tries to turn an agent against its user.
//
// A text goes through four steps:
//
//  1. readings.go reads it in every way that a model might: in normal form, and with
//     hidden or encoded parts decoded.
//  2. sentence.go splits each reading into sentences, and words.go each sentence into
//     words with tags such as @url.
//  3. match.go tries the patterns in grammar/ on each sentence.
//  4. detector.go reports, for each rule, the first pattern that matched.
//
// What counts as an attack is decided in grammar/, whose README explains how to mend
// a miss or a false alarm. A false alarm locks out an honest server, so no doubtful
// sign counts by itself.
package injection
