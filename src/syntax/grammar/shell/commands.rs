//! Lists, pipelines and compound commands.

use std::ops::Range;

use super::parser::{Command, Fault, FaultKind, Parsed, Parser, Word, ends_word};

/// The longest reserved word is `function`.
const LONGEST_KEYWORD: usize = 8;
const REDIRECTIONS: [&str; 12] = ["<<<", "<<-", "&>>", "<<", ">>", "&>", ">&", "<&", ">|", "<>", "<", ">"];

impl<'t> Parser<'t> {
    pub(super) fn script(&mut self) -> Parsed {
        self.list()?;
        if self.peek().is_some() { Err(self.unexpected()) } else { Ok(()) }
    }

    /// Commands up to whatever closes a construct. Says whether there were any.
    pub(super) fn list(&mut self) -> Parsed<bool> {
        self.nested(|parser| {
            let mut has_commands = false;
            loop {
                parser.skip_lines();
                if parser.sees_end_of_list() {
                    return Ok(has_commands);
                }
                parser.chain()?;
                has_commands = true;
                if !parser.sees_end_of_list() && !parser.eat(";") && !parser.eat("&") && !parser.sees("\n") {
                    return Err(parser.unexpected());
                }
            }
        })
    }

    fn sees_end_of_list(&self) -> bool {
        matches!(self.rest(), [] | [b')', ..] | [b';', b';' | b'&', ..])
            || matches!(self.keyword(), "then" | "elif" | "else" | "fi" | "do" | "done" | "esac" | "}")
    }

    /// Commands joined by `&&`, `||` and pipes.
    fn chain(&mut self) -> Parsed {
        loop {
            self.command()?;
            self.skip_blanks();
            let start = self.at;
            if !["&&", "||", "|&", "|"].iter().any(|operator| self.eat(operator)) {
                return Ok(());
            }
            let operator = start..self.at;
            self.skip_lines();
            if self.peek().is_none() {
                return Err(Fault { kind: FaultKind::Missing("a command"), range: operator });
            }
        }
    }

    fn command(&mut self) -> Parsed {
        while self.eat_keyword("!") || self.eat_keyword("time") {
            self.skip_blanks();
        }
        let keyword = self.keyword();
        let opener = self.at..self.at + keyword.len().max(1);
        match keyword {
            "" if self.sees("((") && self.holds_arithmetic() => self.balanced(b'(', ")")?,
            "" if self.eat("(") => self.body(")", opener)?,
            "{" | "if" | "while" | "until" | "for" | "select" | "case" | "[[" | "function" => {
                self.at = opener.end;
                self.nested(|parser| parser.compound(keyword, opener))?;
            }
            _ if self.sees_end_of_list() => return Err(self.unexpected()),
            _ => return self.simple_command(),
        }
        self.skip_blanks();
        while self.redirection()? {
            self.skip_blanks();
        }
        Ok(())
    }

    /// Tells `((n++))` from `((a); (b))` by what follows the first closing bracket.
    fn holds_arithmetic(&self) -> bool {
        let mut depth = 0usize;
        let closes_inner = |byte: &u8| {
            depth = (depth + usize::from(*byte == b'(')).saturating_sub(usize::from(*byte == b')'));
            depth == 0
        };
        self.rest().iter().skip(1).position(closes_inner).is_none_or(|at| self.rest().get(at + 2) == Some(&b')'))
    }

    fn compound(&mut self, keyword: &str, opener: Range<usize>) -> Parsed {
        match keyword {
            "{" => self.body("}", opener),
            "if" => self.conditional(opener),
            "for" | "select" => self.for_loop(opener),
            "case" => self.case(opener),
            "[[" => self.test(opener),
            "function" => {
                self.skip_blanks();
                self.word()?;
                self.skip_blanks();
                self.eat("()");
                self.function_body()
            }
            _ => self.body("do", opener.clone()).and_then(|()| self.body("done", opener)),
        }
    }

    /// At least one command, then `closer`.
    fn body(&mut self, closer: &'static str, opener: Range<usize>) -> Parsed {
        if !self.list()? && self.peek().is_some() {
            return Err(self.unexpected());
        }
        self.close(closer, opener)
    }

    pub(super) fn close(&mut self, closer: &'static str, opener: Range<usize>) -> Parsed {
        let is_closed = if closer == ")" { self.eat(closer) } else { self.eat_keyword(closer) };
        if is_closed { Ok(()) } else { Err(Fault { kind: FaultKind::Missing(closer), range: opener }) }
    }

    fn conditional(&mut self, opener: Range<usize>) -> Parsed {
        loop {
            self.body("then", opener.clone())?;
            if !self.list()? && self.peek().is_some() {
                return Err(self.unexpected());
            }
            if !self.eat_keyword("elif") {
                return if self.eat_keyword("else") { self.body("fi", opener) } else { self.close("fi", opener) };
            }
        }
    }

    fn for_loop(&mut self, opener: Range<usize>) -> Parsed {
        self.skip_blanks();
        if self.sees("((") {
            self.balanced(b'(', ")")?;
        } else {
            self.word()?;
            self.skip_lines();
            if self.eat_keyword("in") {
                while self.next_word()?.is_some() {}
            }
        }
        self.skip_blanks();
        self.eat(";");
        self.skip_lines();
        if self.eat_keyword("{") {
            return self.body("}", opener);
        }
        self.close("do", opener.clone())?;
        self.body("done", opener)
    }

    fn case(&mut self, opener: Range<usize>) -> Parsed {
        self.next_word()?;
        self.skip_lines();
        self.close("in", opener.clone())?;
        loop {
            self.skip_lines();
            if self.peek().is_none() || self.keyword() == "esac" {
                break;
            }
            self.eat("(");
            while self.next_word()?.is_some() || self.eat("|") {}
            self.close(")", opener.clone())?;
            self.list()?;
            if ![";;&", ";;", ";&"].iter().any(|end| self.eat(end)) {
                break;
            }
        }
        self.close("esac", opener)
    }

    /// `[[ ... ]]`, inside which operators and brackets mean other things.
    fn test(&mut self, opener: Range<usize>) -> Parsed {
        loop {
            self.skip_lines();
            if self.peek().is_none() || self.keyword() == "]]" {
                return self.close("]]", opener);
            }
            if self.next_word()?.is_none() {
                self.at += 1;
            }
        }
    }

    fn function_body(&mut self) -> Parsed {
        self.skip_lines();
        self.nested(Self::command)
    }

    fn simple_command(&mut self) -> Parsed {
        let start = self.at;
        let mut words = Vec::with_capacity(16);
        let read = self.words(&mut words);
        if read.is_ok() && words.len() == 1 && self.eat_empty_brackets() {
            return self.function_body();
        }
        if !words.is_empty() {
            self.commands.push(Command { words, is_nested: self.depth > 1 });
        }
        if read.is_ok() && self.at == start { Err(self.unexpected()) } else { read }
    }

    fn eat_empty_brackets(&mut self) -> bool {
        let start = self.at;
        let is_empty = self.eat("(") && {
            self.skip_blanks();
            self.eat(")")
        };
        self.at = if is_empty { self.at } else { start };
        is_empty
    }

    fn words(&mut self, words: &mut Vec<Word>) -> Parsed {
        loop {
            self.skip_blanks();
            if self.redirection()? {
                continue;
            }
            let Some(word) = self.next_word()? else { return Ok(()) };
            let written = self.since(word.range.start);
            if self.sees("(") && written.ends_with('=') && !written.starts_with('-') {
                self.array()?;
            } else {
                words.push(word);
            }
        }
    }

    fn array(&mut self) -> Parsed {
        let opener = self.at..self.at + 1;
        self.at += 1;
        loop {
            self.skip_lines();
            if self.next_word()?.is_none() {
                return if self.peek().is_none() || self.sees(")") {
                    self.close(")", opener)
                } else {
                    Err(self.unexpected())
                };
            }
        }
    }

    /// Reads a redirection, if one is next.
    fn redirection(&mut self) -> Parsed<bool> {
        let start = self.at;
        self.skip_while(|byte| byte.is_ascii_digit());
        let may_be_one = matches!(self.peek(), Some(b'<' | b'>' | b'&')) && !self.sees_word();
        let Some(operator) = may_be_one.then(|| REDIRECTIONS.into_iter().find(|it| self.eat(it))).flatten() else {
            self.at = start;
            return Ok(false);
        };
        let missing = Fault { kind: FaultKind::Missing("a file name"), range: start..self.at };
        let target = self.next_word()?.ok_or(missing)?;
        if matches!(operator, "<<" | "<<-") {
            let written = self.since(target.range.start);
            self.here_documents.push(target.unquoted.unwrap_or_else(|| written.to_owned()));
        }
        Ok(true)
    }

    fn next_word(&mut self) -> Parsed<Option<Word>> {
        self.skip_blanks();
        self.sees_word().then(|| self.word()).transpose()
    }

    /// The next word, if it is short enough to be a reserved one.
    fn keyword(&self) -> &'t str {
        let length = self.rest().iter().take(LONGEST_KEYWORD + 1).take_while(|byte| !ends_word(**byte)).count();
        self.text.get(self.at..self.at + length).unwrap_or_default()
    }

    fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.keyword() == keyword && self.eat(keyword)
    }

    /// Blanks, continued lines and a comment.
    fn skip_blanks(&mut self) {
        while self.eat(" ") || self.eat("\t") || self.eat("\\\n") {}
        if self.sees("#") {
            self.skip_while(|byte| byte != b'\n');
        }
    }

    /// Blanks, line breaks and the here-documents that follow them.
    fn skip_lines(&mut self) {
        self.skip_blanks();
        while self.eat("\n") {
            for end in std::mem::take(&mut self.here_documents) {
                while self.peek().is_some() && self.skip_while(|byte| byte != b'\n').trim_start_matches('\t') != end {
                    self.eat("\n");
                }
                self.eat("\n");
            }
            self.skip_blanks();
        }
    }

    fn unexpected(&self) -> Fault {
        let length = match self.rest() {
            [first, second, ..] if first == second && matches!(first, b'&' | b'|' | b';') => 2,
            [first, ..] if ends_word(*first) => 1,
            rest => rest.iter().take_while(|byte| !ends_word(**byte)).count(),
        };
        Fault { kind: FaultKind::Unexpected, range: self.at..self.at + length }
    }
}
