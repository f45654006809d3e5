//! The words that each family of languages keeps to itself.

use crate::base::file_kind::Family;

pub fn is_keyword(family: Family, word: &str) -> bool {
    let keywords = match family {
        Family::C => {
            "auto bool break case catch char class const continue default delete do double else enum extern false \
             float for goto if inline int long namespace new operator private protected public register return short \
             signed sizeof static struct switch template this throw true try typedef typename union unsigned using \
             virtual void volatile while"
        }
        Family::Dart => {
            "assert break case catch class const continue default do else enum extends false final finally for if in \
             is new null rethrow return super switch this throw true try var void while with"
        }
        Family::DotNet => {
            "abstract as base bool break byte case catch char checked class const continue decimal default delegate do \
             double else enum event explicit extern false finally fixed float for foreach goto if implicit in int \
             interface internal is lock long namespace new null object operator out override params private protected \
             public readonly ref return sealed short sizeof static string struct switch this throw true try typeof \
             using virtual void volatile while"
        }
        Family::Elixir => "after and catch do else end false fn in nil not or rescue true when",
        Family::Go => {
            "break case chan const continue default defer else fallthrough for func go goto if import interface map \
             package range return select struct switch type var"
        }
        Family::JavaScript => {
            "await break case catch class const continue debugger default delete do else enum export extends false \
             finally for function if import in instanceof let new null return static super switch this throw true try \
             typeof var void while with yield"
        }
        Family::Jvm => {
            "abstract assert boolean break byte case catch char class const continue def default do double else enum \
             extends false final finally float for fun goto if implements import instanceof int interface long native \
             new null object package private protected public return short static super switch synchronized this \
             throw throws transient true try val var void volatile while"
        }
        Family::Lua => {
            "and break do else elseif end false for function goto if in local nil not or repeat return then true until \
             while"
        }
        Family::Php => {
            "abstract and array as break case catch class clone const continue default do echo else elseif empty \
             extends final fn for foreach function global if implements include instanceof interface isset list match \
             namespace new or print private protected public require return static switch throw trait try unset use \
             var while yield"
        }
        Family::Python => {
            "False None True and as assert async await break class continue def del elif else except finally for from \
             global if import in is lambda nonlocal not or pass raise return try while with yield"
        }
        Family::Ruby => {
            "alias and begin break case class def do else elsif end ensure false for if in module next nil not or redo \
             rescue retry return self super then true undef unless until when while yield"
        }
        Family::Rust => {
            "Self as async await box break const continue crate do dyn else enum extern false final fn for gen if impl \
             in let loop macro match mod move mut pub ref return self static struct super trait true try type unsafe \
             use where while yield"
        }
        Family::Shell => {
            "case do done elif else esac fi for function if in select then time until while"
        }
        Family::Swift => {
            "as break case catch class continue default defer deinit do else enum extension false for func guard if \
             import in init internal is let nil operator private protocol public repeat return self static struct \
             subscript super switch throw throws true try typealias var where while"
        }
    };
    keywords.split(' ').any(|keyword| keyword == word)
}
